/** The benchmarks, one class for each kind of load. */
@NullMarked
package io.tarry.bench.load;

import org.jspecify.annotations.NullMarked;
