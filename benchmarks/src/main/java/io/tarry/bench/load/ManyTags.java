package io.tarry.bench.load;

import static io.tarry.bench.load.TimerLoads.DAY_MS;
import static io.tarry.bench.load.TimerLoads.PARTITIONS;
import static io.tarry.bench.load.TimerLoads.VALUE;

import io.tarry.bench.Bench;
import io.tarry.bench.Benchmark;
import io.tarry.bench.client.BenchClients;
import io.tarry.bench.client.BenchHttp;
import io.tarry.bench.client.BenchTopic;
import io.tarry.bench.client.ProduceRequests;
import io.tarry.bench.report.Figure;
import io.tarry.bench.server.BrokerProcess;
import io.tarry.bench.server.Contender;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import org.apache.kafka.common.record.internal.SimpleRecord;

/**
 * Fills a broker that has a 256 MB heap with delayed records, each with an id and a tag that five records share. At a tenth of the total and at the
 * end, it times an operator's requests. Each is made as a dry run first, so that the pages which it reads are in memory.
 */
public final class ManyTags implements Benchmark {
    private static final int RECORDS_PER_TAG = 5;
    private static final int CAMPAIGN_RECORDS = 1_000_000;
    private static final int WARM_UP_REQUESTS = 300;
    private static final int REQUESTS = 101;

    private final Random random = new Random(1);
    private final Set<Long> usedTags = new HashSet<>();
    private long nextId;

    @Override
    public List<Figure> run(Bench bench) throws Exception {
        var figures = new ArrayList<Figure>();
        try (BrokerProcess server = bench.server(Contender.TARRY).withTarryOptions("-Xmx256m")) {
            server.start();
            var clients = new BenchClients(server);
            var http = new BenchHttp(server);
            BenchTopic topic = clients.createTopic("load", PARTITIONS, Map.of());
            BenchTopic small = clients.createTopic("small", PARTITIONS, Map.of());
            TimerLoads.send(
                    server,
                    small,
                    TimerLoads.REQUEST_RECORDS,
                    () -> ProduceRequests.record(null, VALUE, "x-delay", "400d"));
            for (long pending : List.of(bench.timers() / 10, bench.timers())) {
                TimerLoads.send(
                        server,
                        topic,
                        pending - nextId,
                        () -> tagged("user-" + nextId / RECORDS_PER_TAG, "reminder-" + nextId++));
                figures.addAll(timeRequests(http, String.format(Locale.ROOT, ", with %,d pending", pending)));
            }
            Figure campaign = Figure.cost("Cancelling a tag of a million, and counting them", "ms");
            bench.repeat(() -> {
                TimerLoads.send(server, topic, CAMPAIGN_RECORDS, () -> tagged("campaign", "reminder-" + nextId++));
                http.timeMs("GET", "/api/delayed/stats", "\"pending\"");
                campaign.add(
                        Contender.TARRY,
                        http.timeMs(
                                "POST",
                                "/api/delayed/cancel?topic=load&tag=campaign",
                                "\"count\":" + CAMPAIGN_RECORDS + ","));
            });
            figures.add(campaign);
        }
        return figures;
    }

    private SimpleRecord tagged(String tag, String id) {
        return ProduceRequests.record(
                null,
                VALUE,
                "x-delay",
                Long.toString(random.nextLong(DAY_MS, 365 * DAY_MS)),
                "x-delay-id",
                id,
                "x-delay-tag",
                tag);
    }

    private List<Figure> timeRequests(BenchHttp http, String size) throws Exception {
        Figure cancel = Figure.cost("Cancelling a tag of five" + size, "ms");
        Figure history = Figure.cost("Reading a history" + size, "ms");
        Figure page = Figure.cost("Listing 100 records of a small topic" + size, "ms");
        for (int request = -WARM_UP_REQUESTS; request < REQUESTS; request++) {
            long tag = unusedTag();
            String cancelPath = "/api/delayed/cancel?topic=load&tag=user-" + tag;
            String historyPath = "/api/delayed/history?topic=load&id=reminder-" + tag * RECORDS_PER_TAG;
            http.timeMs("POST", cancelPath + "&dryRun=true", "\"count\":5,");
            http.timeMs("GET", historyPath, "scheduled");
            double cancelMs = http.timeMs("POST", cancelPath, "\"count\":5,");
            double historyMs = http.timeMs("GET", historyPath, "cancelled");
            double pageMs = http.timeMs("GET", "/api/delayed?topic=small", "\"count\":100,");
            if (request >= 0) {
                cancel.add(Contender.TARRY, cancelMs);
                history.add(Contender.TARRY, historyMs);
                page.add(Contender.TARRY, pageMs);
            }
        }
        return List.of(cancel, history, page);
    }

    private long unusedTag() {
        return random.longs(0, nextId / RECORDS_PER_TAG)
                .filter(usedTags::add)
                .findFirst()
                .orElseThrow();
    }
}
