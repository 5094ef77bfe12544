/**
 * Runs Tarry's Docker image in a user's tests. This package is public API. It depends on the image's paths and
 * settings, but on none of the server's classes.
 */
@NullMarked
package io.tarry.testcontainers;

import org.jspecify.annotations.NullMarked;
