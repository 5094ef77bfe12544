package io.tarry.server.cli;

import com.fasterxml.jackson.databind.JsonNode;
import io.tarry.broker.browse.RecordBrowser;
import io.tarry.server.show.Terminal;
import java.net.HttpURLConnection;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;

/** {@code tarry tail}: prints a topic's last records, and then each new one. */
@Command(name = "tail", description = "Prints a topic's records as they are delivered.", sortOptions = false)
@SuppressWarnings("NullAway.Init") // Picocli sets the fields.
public final class TailCommand implements Callable<Integer> {
    private static final long POLL_MS = 100;

    @Option(names = "--topic", paramLabel = "T", required = true, description = "The topic. It need not exist yet.")
    String topic;

    @Option(
            names = "--last",
            paramLabel = "N",
            description = "Starts this many offsets before each partition's end (default: 10).")
    long last = 10;

    @Option(names = "--from-beginning", description = "Starts at each partition's start.")
    boolean fromBeginning;

    @Option(names = "--count", paramLabel = "N", description = "Stops after this many records (default: never).")
    long left = Long.MAX_VALUE;

    @Mixin
    OutputOptions output;

    @Mixin
    ApiClient api;

    private final Map<Integer, Long> nextOffsets = new HashMap<>();
    private String topicId = "";

    @Override
    public Integer call() throws InterruptedException {
        if (last < 0 || left < 0) {
            throw new ParameterException(output.spec.commandLine(), "--last and --count must not be negative");
        }
        String path = "/api/topics/" + ApiClient.encode(topic);
        for (boolean first = true; left > 0; first = false) {
            ApiClient.Answer answer = api.exchange("GET", path, Map.of(), null);
            if (first && answer.status() == HttpURLConnection.HTTP_NOT_FOUND) {
                output.note("There is no topic " + Terminal.escape(topic) + " yet. Waiting for it.");
            }
            if (answer.status() == HttpURLConnection.HTTP_NOT_FOUND || !catchUp(path, answer.orThrow(), first)) {
                Thread.sleep(POLL_MS);
            }
        }
        return ExitCode.OK;
    }

    /** Prints one page of each partition that has new records, and returns whether any partition had some. */
    private boolean catchUp(String path, JsonNode description, boolean first) {
        if (!description.path("id").asText().equals(topicId)) {
            topicId = description.path("id").asText();
            nextOffsets.clear();
        }
        boolean grown = false;
        JsonNode partitions = description.path("partitions");
        for (int index = 0; index < partitions.size() && left > 0; index++) {
            long end = partitions.get(index).path("end").asLong();
            long offset =
                    nextOffsets.computeIfAbsent(index, unused -> first && !fromBeginning ? Math.max(end - last, 0) : 0);
            if (offset < end) {
                nextOffsets.put(index, printPage(path + "/partitions/" + index + "/records", offset));
                grown = true;
            }
        }
        return grown;
    }

    private long printPage(String path, long offset) {
        JsonNode page =
                api.get(path, Map.of("offset", offset, "limit", Math.min(left, RecordBrowser.MAX_PAGE_RECORDS)));
        for (JsonNode record : page.path("records")) {
            output.print(record, Terminal.record(record));
            left--;
        }
        return page.path("next").asLong();
    }
}
