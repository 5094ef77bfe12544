/** Copies a partition's records out of the log, for people to look at and for the relay. Consumers use the fetch package. */
@NullMarked
package io.tarry.broker.browse;

import org.jspecify.annotations.NullMarked;
