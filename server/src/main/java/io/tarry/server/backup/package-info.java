/** Copies the log of a running broker into a backup, and makes a data folder from one. */
@NullMarked
package io.tarry.server.backup;

import org.jspecify.annotations.NullMarked;
