/**
 * Retention and compaction: applies the topics' settings through the store's cleaner. All of it runs on the cleaner
 * thread.
 */
@NullMarked
package io.tarry.broker.clean;

import org.jspecify.annotations.NullMarked;
