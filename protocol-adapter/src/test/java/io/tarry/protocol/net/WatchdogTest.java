package io.tarry.protocol.net;

import static org.assertj.core.api.Assertions.assertThat;

import io.tarry.protocol.net.Watchdog.Verdict;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class WatchdogTest {
    @ParameterizedTest
    @CsvSource({"0, false, IDLE", "1, false, HEALTHY", "1, true, STALLED", "30000, true, HEALTHY"})
    void trickleKeepsAConnectionOpenOnlyIfItHoldsNoSharedMemory(int bytesPerCheck, boolean holds, Verdict expected) {
        var watchdog = new Watchdog(600_000, 30_000);

        Verdict verdict = Verdict.HEALTHY;
        for (long ms = 0; ms < 700_000 && verdict == Verdict.HEALTHY; ms += watchdog.periodMs()) {
            watchdog.moved(bytesPerCheck);
            verdict = watchdog.check(holds);
        }

        assertThat(verdict).isEqualTo(expected);
    }
}
