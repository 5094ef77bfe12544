package io.tarry.bench.load;

import io.tarry.bench.Bench;
import io.tarry.bench.Benchmark;
import io.tarry.bench.report.Figure;
import io.tarry.bench.server.BrokerProcess;
import java.util.List;
import java.util.concurrent.TimeUnit;

/** Measures the start-up time on an empty folder, and the memory and CPU use of an idle broker. */
public final class StartAndIdle implements Benchmark {
    private static final int IDLE_SECONDS = 15;

    @Override
    public List<Figure> run(Bench bench) throws Exception {
        Figure start = Figure.cost("Start to first metadata answer", "s");
        Figure memory = Figure.cost("Idle anonymous memory", "MB");
        Figure cpu = Figure.cost("Idle CPU", "% of a core");
        bench.both(idle -> {
            TimeUnit.SECONDS.sleep(IDLE_SECONDS);
            var meter = new CpuMeter(idle);
            TimeUnit.SECONDS.sleep(IDLE_SECONDS);
            cpu.add(idle.contender(), 100 * meter.cpuSeconds() / meter.seconds());
            memory.add(idle.contender(), idle.anonymousMegabytes());
            idle.kill();
            bench.repeat(() -> {
                try (BrokerProcess fresh = bench.server(idle.contender())) {
                    start.add(idle.contender(), fresh.start());
                }
            });
        });
        return List.of(start, memory, cpu);
    }
}
