/** The commands other than {@code serve}: those that ask a running broker, and those for a stopped one's files. */
@NullMarked
package io.tarry.server.cli;

import org.jspecify.annotations.NullMarked;
