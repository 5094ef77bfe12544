/** Tarry's image inside a user's tests. Public API. Knows the image's paths and settings, and none of its classes. */
@NullMarked
package io.tarry.testcontainers;

import org.jspecify.annotations.NullMarked;
