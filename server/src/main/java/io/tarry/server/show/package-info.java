/**
 * Formats users' records as JSON and for a terminal. Their bytes are always escaped, so that they cannot act as control
 * codes.
 */
@NullMarked
package io.tarry.server.show;

import org.jspecify.annotations.NullMarked;
