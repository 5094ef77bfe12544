/**
 * Reads and writes length-prefixed messages on sockets, within bounded memory. Uses Netty, and knows nothing of what
 * the messages mean. Only {@link io.tarry.protocol} and its subpackages may use it.
 */
@NullMarked
package io.tarry.protocol.net;

import org.jspecify.annotations.NullMarked;
