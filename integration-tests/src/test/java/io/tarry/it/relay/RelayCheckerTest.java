package io.tarry.it.relay;

import static org.assertj.core.api.Assertions.assertThat;

import io.tarry.it.relay.RelayChecker.Anomaly;
import io.tarry.it.relay.RelayChecker.Arrival;
import io.tarry.it.relay.RelayChecker.Timer;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;

/** Shows that the checker finds each anomaly. */
class RelayCheckerTest {
    private static final Map<String, Timer> TIMERS = Map.of(
            "kept", new Timer("kept", "orders", "key", 5000, RelayChecker.NOT_CANCELLED),
            "cancelled", new Timer("cancelled", "orders", "key", 5000, 3000),
            "cancelled late", new Timer("cancelled late", "orders", "key", 5000, 3001));
    private static final Arrival KEPT = new Arrival("kept", "orders", 0, 5000);

    @Test
    void aLateCancelMayWinOrLose() {
        assertThat(anomalies(KEPT)).isEmpty();
        assertThat(anomalies(KEPT, new Arrival("cancelled late", "orders", 0, 5000)))
                .isEmpty();
    }

    @Test
    void eachAnomalyIsFound() {
        assertThat(anomalies()).containsExactly(Anomaly.LOST);
        assertThat(anomalies(KEPT, KEPT)).containsExactly(Anomaly.REPEATED);
        assertThat(anomalies(new Arrival("kept", "orders", 0, 4999))).containsExactly(Anomaly.EARLY);
        assertThat(anomalies(KEPT, new Arrival("cancelled", "orders", 0, 5000))).containsExactly(Anomaly.CANCELLED);
        assertThat(anomalies(KEPT, new Arrival("unknown", "orders", 0, 5000))).containsExactly(Anomaly.ABORTED);
        assertThat(anomalies(KEPT, new Arrival("cancelled late", "orders", 1, 5000)))
                .containsExactly(Anomaly.MISPLACED);
    }

    private static Set<Anomaly> anomalies(Arrival... arrivals) {
        return RelayChecker.check(TIMERS, List.of(arrivals), 2000).keySet();
    }
}
