/**
 * Minimal clients that are cheap enough to saturate a broker on the same two cores, and standard clients for everything
 * else.
 */
@NullMarked
package io.tarry.bench.client;

import org.jspecify.annotations.NullMarked;
