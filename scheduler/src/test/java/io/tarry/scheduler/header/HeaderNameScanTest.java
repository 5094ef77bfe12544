package io.tarry.scheduler.header;

import static io.tarry.store.testing.Message.message;
import static io.tarry.store.testing.TestBatch.batch;
import static org.assertj.core.api.Assertions.assertThat;

import io.tarry.store.record.Batch;
import io.tarry.store.record.RecordCursor;
import io.tarry.store.testing.Message;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class HeaderNameScanTest {
    @ParameterizedTest
    @ValueSource(
            strings = {
                "x_delay",
                "X_DELAY",
                "xDelay",
                "x.delay",
                "x–delay",
                " x-delay",
                "x-delay ",
                "x-delay:",
                "x-delayMs",
                "x-deliverAt",
                "x_deliver_at",
                "x-deliver_at",
                "x-deliver",
                "x_delay_id",
                "x-delayLevel",
                "x-delay_cancel"
            })
    void nameThatIsAlmostAnInstructionIsANearMiss(String name) {
        HeaderNameScan scan = scan(message("v").withHeader(name, "5"));

        assertThat(scan.hasInstruction()).isFalse();
        assertThat(scan.nearMisses()).isOne();
        assertThat(scan.firstNearMiss()).isEqualTo(name);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "x-delivery-count",
                "x-delivered-to",
                "x-delayed-type",
                "x-delayed-until",
                "x-delta",
                "x-del",
                "delay",
                "max-delay",
                "traceparent",
                ""
            })
    void nameOfOtherSoftwareIsNeither(String name) {
        HeaderNameScan scan = scan(message("v").withHeader(name, "5"));

        assertThat(scan.hasInstruction()).isFalse();
        assertThat(scan.nearMisses()).isZero();
    }

    @Test
    void eachRecordCountsOnceAlsoBesideRealInstructions() {
        HeaderNameScan scan = scan(
                message("v").withHeader("X-Delay", "1s"),
                message("v").withHeader("x_delay\n", "1s").withHeader("x_delay_id", "a"),
                message("v").withHeader("x-delay", "1s").withHeader("x_delay_id", "b"));

        assertThat(scan.hasInstruction()).isTrue();
        assertThat(scan.nearMisses()).isEqualTo(2);
        assertThat(scan.firstNearMiss()).isEqualTo("x_delay\\u000a");
    }

    private static HeaderNameScan scan(Message... messages) {
        var scan = new HeaderNameScan();
        for (var record = new RecordCursor(batch(messages).encode().position(Batch.HEADER_BYTES)); record.next(); ) {
            scan.add(record);
        }
        return scan;
    }
}
