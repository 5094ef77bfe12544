/** One client's connection: it reads requests, runs them through their handlers and writes the responses in order. */
@NullMarked
package io.tarry.protocol.connection;

import org.jspecify.annotations.NullMarked;
