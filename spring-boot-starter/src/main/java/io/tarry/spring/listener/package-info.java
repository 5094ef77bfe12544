/** Supplies and checks the parameters of listener methods. It is not public API. */
@NullMarked
package io.tarry.spring.listener;

import org.jspecify.annotations.NullMarked;
