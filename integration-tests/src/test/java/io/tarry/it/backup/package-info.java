/** Backing up a running broker, and restoring it. */
package io.tarry.it.backup;
