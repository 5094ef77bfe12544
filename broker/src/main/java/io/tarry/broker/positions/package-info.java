/** Stores in the log how far the relay has got. The relay module does the work, but cleaning has to know even where that is off. */
@NullMarked
package io.tarry.broker.positions;

import org.jspecify.annotations.NullMarked;
