/** The configured listeners and their sockets. */
@NullMarked
package io.tarry.protocol.listener;

import org.jspecify.annotations.NullMarked;
