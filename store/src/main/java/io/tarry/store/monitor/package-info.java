/** Counters, histograms and rate-limited logging, which every module uses to report on itself. */
@NullMarked
package io.tarry.store.monitor;

import org.jspecify.annotations.NullMarked;
