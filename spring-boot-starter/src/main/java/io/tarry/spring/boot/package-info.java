/** Makes the starter's beans from an application's properties. It is not public API. */
@NullMarked
package io.tarry.spring.boot;

import org.jspecify.annotations.NullMarked;
