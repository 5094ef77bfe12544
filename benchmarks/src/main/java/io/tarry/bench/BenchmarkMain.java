package io.tarry.bench;

import io.tarry.bench.load.BackupLatency;
import io.tarry.bench.load.CatchUpRead;
import io.tarry.bench.load.ColdRead;
import io.tarry.bench.load.ColdTimers;
import io.tarry.bench.load.DueTogether;
import io.tarry.bench.load.Failover;
import io.tarry.bench.load.HistoryCost;
import io.tarry.bench.load.Latency;
import io.tarry.bench.load.ManyPartitions;
import io.tarry.bench.load.ManySeries;
import io.tarry.bench.load.ManyTags;
import io.tarry.bench.load.ManyTimers;
import io.tarry.bench.load.MixedLoad;
import io.tarry.bench.load.PendingFootprint;
import io.tarry.bench.load.ProduceLoad;
import io.tarry.bench.load.RelayLoad;
import io.tarry.bench.load.RestartTime;
import io.tarry.bench.load.ScaleOut;
import io.tarry.bench.load.SharedJobs;
import io.tarry.bench.load.StartAndIdle;
import io.tarry.bench.load.ThrottledTopic;
import io.tarry.bench.load.TimerPeers;
import io.tarry.bench.load.TlsLoad;
import io.tarry.bench.load.TransactionLoad;
import io.tarry.bench.report.Chart;
import io.tarry.bench.report.Figure;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import org.apache.kafka.common.record.internal.CompressionType;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** The command that runs benchmarks, and prints their results as a Markdown table. */
@Command(
        name = "benchmarks/run",
        mixinStandardHelpOptions = true,
        sortOptions = false,
        description = "Measures Tarry beside Apache Kafka and Apache RocketMQ.")
public final class BenchmarkMain implements Callable<Integer> {
    /** The benchmarks that run when none is named on the command line. */
    private static final Map<String, Benchmark> SIDE_BY_SIDE = table(
            Map.entry("bulk", ProduceLoad.bulk(CompressionType.NONE)),
            Map.entry("bulk-fresh", ProduceLoad.bulk(CompressionType.NONE).onEmptyCache()),
            Map.entry("lz4", ProduceLoad.bulk(CompressionType.LZ4)),
            Map.entry("zstd", ProduceLoad.bulk(CompressionType.ZSTD)),
            Map.entry("small", ProduceLoad.small()),
            Map.entry("wide", ProduceLoad.wide()),
            Map.entry("durable", ProduceLoad.durable()),
            Map.entry("schedule", ProduceLoad.delayed()),
            Map.entry("tls", new TlsLoad()),
            Map.entry("mixed", new MixedLoad()),
            Map.entry("catch-up", new CatchUpRead()),
            Map.entry("cold-read", new ColdRead()),
            Map.entry("latency", new Latency()),
            Map.entry("transactions", new TransactionLoad()),
            Map.entry("share", new SharedJobs()),
            Map.entry("herd", new DueTogether()),
            Map.entry("start", new StartAndIdle()));

    private static final Map<String, Benchmark> ON_REQUEST = table(
            Map.entry("cluster-bulk", ProduceLoad.bulk(CompressionType.NONE).onThreeNodes()),
            Map.entry("failover", new Failover()),
            Map.entry("shards-bulk", new ScaleOut("Bulk", ProduceLoad.bulk(CompressionType.NONE))),
            Map.entry("shards-schedule", new ScaleOut("Scheduling", ProduceLoad.delayed())),
            Map.entry("shards-transactions", TransactionLoad.overThreeShards()),
            Map.entry("rocketmq", new TimerPeers()),
            Map.entry("relay", new RelayLoad()),
            Map.entry("partitions", new ManyPartitions()),
            Map.entry("restart", new RestartTime()),
            Map.entry("timers", new ManyTimers()),
            Map.entry("cold-timers", new ColdTimers()),
            Map.entry("series", new ManySeries()),
            Map.entry("history", new HistoryCost()),
            Map.entry("tags", new ManyTags()),
            Map.entry("throttled", new ThrottledTopic()),
            Map.entry("footprint", new PendingFootprint()),
            Map.entry("backup", new BackupLatency()));

    @Parameters(
            paramLabel = "NAME",
            description =
                    "Beside Kafka, and the default: bulk, bulk-fresh, lz4, zstd, small, wide, durable, schedule, tls, mixed,"
                            + " catch-up, cold-read, latency, transactions, share, herd, start. On three nodes: cluster-bulk, failover."
                            + " With several shards: shards-bulk, shards-schedule, shards-transactions."
                            + " Beside RocketMQ: rocketmq. Beside MirrorMaker: relay. Tarry alone, at scale: partitions, restart, timers, cold-timers, series, history, tags, throttled, footprint, backup.")
    List<String> names = new ArrayList<>();

    @Mixin
    Bench bench = new Bench();

    @Option(names = "--chart", paramLabel = "FILE", description = "Writes the ratios as an SVG chart.")
    @Nullable
    Path chart;

    public static void main(String[] arguments) {
        System.exit(new CommandLine(new BenchmarkMain())
                .setCaseInsensitiveEnumValuesAllowed(true)
                .execute(arguments));
    }

    @SafeVarargs
    private static Map<String, Benchmark> table(Map.Entry<String, Benchmark>... entries) {
        var table = new LinkedHashMap<String, Benchmark>();
        for (Map.Entry<String, Benchmark> entry : entries) {
            table.put(entry.getKey(), entry.getValue());
        }
        return table;
    }

    @Override
    public Integer call() throws Exception {
        var chosen = new ArrayList<Benchmark>();
        for (String name : names.isEmpty() ? SIDE_BY_SIDE.keySet() : names) {
            Benchmark benchmark = SIDE_BY_SIDE.getOrDefault(name, ON_REQUEST.get(name));
            if (benchmark == null) {
                System.err.println("There is no benchmark '" + name + "'. See --help.");
                return CommandLine.ExitCode.USAGE;
            }
            chosen.add(benchmark);
        }
        System.out.println(Figure.TABLE_HEAD);
        var all = new ArrayList<Figure>();
        for (Benchmark benchmark : chosen) {
            List<Figure> figures = benchmark.run(bench);
            figures.forEach(figure -> System.out.println(figure.tableRow()));
            all.addAll(figures);
        }
        if (chart != null) {
            Files.writeString(chart, Chart.of(all));
        }
        return CommandLine.ExitCode.OK;
    }
}
