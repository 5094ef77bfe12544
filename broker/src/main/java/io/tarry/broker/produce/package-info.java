/** The way in: checks a producer's batch, splits off the records to hold, and appends both as one. */
@NullMarked
package io.tarry.broker.produce;

import org.jspecify.annotations.NullMarked;
