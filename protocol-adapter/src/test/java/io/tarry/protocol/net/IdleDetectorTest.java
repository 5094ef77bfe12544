package io.tarry.protocol.net;

import static org.assertj.core.api.Assertions.assertThat;

import io.tarry.protocol.net.IdleDetector.Status;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class IdleDetectorTest {
    @ParameterizedTest
    @CsvSource({"0, false, IDLE", "1, false, HEALTHY", "1, true, STALLED", "30000, true, HEALTHY"})
    void trickleKeepsAConnectionOpenOnlyIfItHoldsNoSharedMemory(int bytesPerCheck, boolean holds, Status expected) {
        var watchdog = new IdleDetector(600_000, 30_000);

        Status verdict = Status.HEALTHY;
        for (long ms = 0; ms < 700_000 && verdict == Status.HEALTHY; ms += watchdog.periodMs()) {
            watchdog.moved(bytesPerCheck);
            verdict = watchdog.check(holds);
        }

        assertThat(verdict).isEqualTo(expected);
    }
}
