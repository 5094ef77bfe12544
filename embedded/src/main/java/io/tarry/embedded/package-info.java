/**
 * Runs Tarry inside a user's tests. This package is public API, and has no compile-time dependency on the server's
 * classes.
 */
@NullMarked
package io.tarry.embedded;

import org.jspecify.annotations.NullMarked;
