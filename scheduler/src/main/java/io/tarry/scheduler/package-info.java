/**
 * Holds delayed records and releases each one when it is due.
 *
 * <p>May use the store. Knows topics only by number, and nothing of requests, producers or consumers.
 */
@NullMarked
package io.tarry.scheduler;

import org.jspecify.annotations.NullMarked;
