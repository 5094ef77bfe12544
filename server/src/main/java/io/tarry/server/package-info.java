/**
 * The command line, and the wiring that assembles Tarry's modules into a server. Only {@link Main} changes JVM-wide
 * state.
 */
@NullMarked
package io.tarry.server;

import org.jspecify.annotations.NullMarked;
