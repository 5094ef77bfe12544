/** Clients that cost little enough to saturate a broker on the same two cores, and the stock ones for all else. */
@NullMarked
package io.tarry.bench.client;

import org.jspecify.annotations.NullMarked;
