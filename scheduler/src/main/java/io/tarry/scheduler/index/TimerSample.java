package io.tarry.scheduler.index;

import java.util.List;

/**
 * Timers that were taken evenly from a larger set.
 *
 * @param stride how many timers of the set each one stands for. If it is 1, the sample is the whole set.
 */
public record TimerSample(List<Timer> timers, long stride) {}
