package io.tarry.protocol.net;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.netty.channel.EventLoop;
import io.tarry.store.env.LendableThread;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

@Timeout(60)
class NetworkLoopTest {
    @AutoClose
    private final ServerThreads threads = new ServerThreads(1);

    private final EventLoop loop = threads.nextLoop();

    @Test
    void lentTaskRunsOnTheLoopsThreadAfterTheTaskThatLentIt() {
        var order = new CopyOnWriteArrayList<String>();
        loop.execute(() -> {
            lend(() -> order.add(Thread.currentThread().getName()));
            order.add("lender");
        });

        await().untilAsserted(() -> assertThat(order).containsExactly("lender", "tarry-network-0"));
    }

    @Test
    void standbyServesTheLoopForAsLongAsALentTaskHangs() {
        for (int round = 0; round < 3; round++) {
            var started = new CompletableFuture<Boolean>();
            var disk = new CompletableFuture<Void>();
            loop.execute(() -> lend(() -> {
                started.complete(loop.inEventLoop());
                disk.join();
            }));

            assertThat(started.join()).as("the lent thread counts as the loop").isFalse();
            assertThat(threadOfLoop()).isEqualTo("tarry-network-0-standby");
            disk.complete(null);
            await().until(() -> threadOfLoop().equals("tarry-network-0"));
        }
    }

    private String threadOfLoop() {
        return loop.schedule(() -> loop.inEventLoop() ? Thread.currentThread().getName() : "", 1, TimeUnit.MILLISECONDS)
                .syncUninterruptibly()
                .getNow();
    }

    private static void lend(Runnable task) {
        ((LendableThread) Thread.currentThread()).runWhenFree(task);
    }
}
