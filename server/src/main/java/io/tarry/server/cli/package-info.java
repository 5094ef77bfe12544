/**
 * The commands other than {@code serve}. They either call the HTTP API of a running broker, or work on the files of a
 * stopped one.
 */
@NullMarked
package io.tarry.server.cli;

import org.jspecify.annotations.NullMarked;
