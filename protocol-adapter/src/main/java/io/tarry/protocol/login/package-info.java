/**
 * Finds out who a client is, by TLS and SASL. What that client may do is decided elsewhere. A server whose listeners
 * are all plaintext loads none of the machinery and starts no thread for it.
 */
@NullMarked
package io.tarry.protocol.login;

import org.jspecify.annotations.NullMarked;
