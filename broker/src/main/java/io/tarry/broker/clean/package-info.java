/**
 * Retention and compaction: what topics' settings mean for the store's cleaner. All of it runs on the cleaner's thread.
 */
@NullMarked
package io.tarry.broker.clean;

import org.jspecify.annotations.NullMarked;
