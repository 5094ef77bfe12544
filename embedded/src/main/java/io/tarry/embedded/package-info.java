/** Tarry inside a user's tests. This package is Tarry's only public Java API, and sees nothing of the server's classes. */
@NullMarked
package io.tarry.embedded;

import org.jspecify.annotations.NullMarked;
