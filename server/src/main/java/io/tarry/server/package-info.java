/**
 * The command line, and the wiring that makes one server of Tarry's modules. Only {@link Main} touches the JVM's state.
 */
@NullMarked
package io.tarry.server;

import org.jspecify.annotations.NullMarked;
