package io.tarry.scheduler.index;

import java.io.IOException;

/** A test on timers, which may read a file. */
public interface TimerFilter {
    TimerFilter ALL = timer -> true;

    boolean keeps(Timer timer) throws IOException;
}
