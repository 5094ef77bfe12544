/** Examines and repairs the data folder of a stopped broker. */
@NullMarked
package io.tarry.broker.tools;

import org.jspecify.annotations.NullMarked;
