/** The write path: validates a producer's batch, splits off the delayed records, and appends both parts atomically. */
@NullMarked
package io.tarry.broker.produce;

import org.jspecify.annotations.NullMarked;
