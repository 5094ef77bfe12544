/**
 * Moves length-prefixed frames over sockets within bounded memory. Knows Netty, and nothing of what a frame means.
 * Only {@link io.tarry.protocol} may use it.
 */
@NullMarked
package io.tarry.protocol.net;

import org.jspecify.annotations.NullMarked;
