/**
 * Authenticates clients by TLS and SASL. Authorization is done elsewhere. A server whose listeners are all plaintext
 * loads no TLS or SASL classes, and starts no login threads.
 */
@NullMarked
package io.tarry.protocol.login;

import org.jspecify.annotations.NullMarked;
