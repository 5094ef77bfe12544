/**
 * Stores delayed records as timers, and releases each one to its partition when it is due. {@link
 * io.tarry.scheduler.Scheduler} assembles the packages below.
 *
 * <p>The scheduler may use the store. It knows topics only by number, and knows nothing of requests, producers or
 * consumers.
 */
@NullMarked
package io.tarry.scheduler;

import org.jspecify.annotations.NullMarked;
