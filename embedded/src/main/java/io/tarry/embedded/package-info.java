/** Tarry inside a user's tests. This package is public API, and sees nothing of the server's classes. */
@NullMarked
package io.tarry.embedded;

import org.jspecify.annotations.NullMarked;
