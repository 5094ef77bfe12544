package io.tarry.store.command;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tarry.store.Store;
import io.tarry.store.folder.StoreOpenException;
import io.tarry.store.testing.SimulatedMachine;
import org.junit.jupiter.api.Test;

class FeatureLevelTest {
    private final SimulatedMachine machine = new SimulatedMachine(1);

    private Store start() {
        var store = new Store(SimulatedMachine.storeConfig(SimulatedMachine.DATA, 64 * 1024), machine.env());
        store.start();
        return store;
    }

    @Test
    void snapshotAtTheInitialLevelHasNoSectionThatAnOlderBuildWouldRefuse() {
        start().close();

        byte[] snapshot = machine.disk().contentOf(SimulatedMachine.DATA.resolve("config/snapshot.a"));

        assertThat(new String(snapshot, ISO_8859_1)).isNotEmpty().doesNotContain("feature-level");
    }

    @Test
    void featureIsRefusedUntilTheLevelHasRisenWhichSurvivesAPowerCutAndARestart() {
        Store first = start();
        assertThatThrownBy(() -> first.featureLevel().require(2, "Forwarding"))
                .hasMessageStartingWith("Forwarding needs feature level 2, which the cluster has not reached.");

        machine.await(first.featureLevel().raiseTo(2, first));
        machine.cutPower(0);
        start().close();

        try (Store restarted = start()) {
            restarted.featureLevel().require(2, "Forwarding");
            assertThat(restarted.featureLevel().current()).isEqualTo(2);
        }
    }

    @Test
    void logOfAHigherLevelIsRefusedWithTheRemedy() {
        Store newer = start();
        var unused = newer.featureLevel().raiseTo(FeatureLevel.LATEST + 1, newer);
        machine.runner().settle();
        machine.kill(() -> {});

        assertThatThrownBy(this::start).isInstanceOf(StoreOpenException.class).hasMessageContaining("Upgrade Tarry");
    }
}
