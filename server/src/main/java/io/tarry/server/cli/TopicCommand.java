package io.tarry.server.cli;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.tarry.server.show.Json;
import io.tarry.server.show.Table;
import io.tarry.server.show.Terminal;
import java.net.HttpURLConnection;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Parameters;

/** {@code tarry topic}: manages topics. Unlike Kafka's tool, it accepts Tarry's own settings when it creates one. */
@Command(name = "topic", description = "Creates, alters, describes, lists and deletes topics.")
public final class TopicCommand {
    private static final int PAGE_TOPICS = 1000;

    /** The topic's name, given either as an argument or with {@code --topic} as in Kafka's tools. */
    static final class Name {
        @Parameters(paramLabel = "TOPIC", arity = "0..1", description = "The topic's name.")
        @Nullable
        String argument;

        @Option(names = "--topic", paramLabel = "T", description = "Another way to give the name.")
        @Nullable
        String option;

        String get(OutputOptions output) {
            if ((argument == null) == (option == null)) {
                throw new ParameterException(output.spec.commandLine(), "Give the topic's name once");
            }
            return requireNonNull(argument == null ? option : argument);
        }

        String path(OutputOptions output) {
            return "/api/topics/" + ApiClient.encode(get(output));
        }
    }

    /** The options that create and alter share. */
    static final class Definition {
        @Option(
                names = "--partitions",
                paramLabel = "N",
                description = "The number of partitions, which can only grow.")
        @Nullable
        Integer partitions;

        @Option(
                names = {"--set", "--config"},
                paramLabel = "NAME=VALUE",
                description = "A topic setting. May be repeated.")
        Map<String, String> settings = new LinkedHashMap<>();

        ObjectNode toJson() {
            ObjectNode json = Json.object().put("partitions", partitions);
            ObjectNode values = json.putObject("settings");
            settings.forEach((name, value) -> values.put(name.strip(), value.strip()));
            return json;
        }
    }

    @Command(description = "Creates a topic.", sortOptions = false)
    void create(
            @Mixin Name name,
            @Mixin Definition definition,
            @Option(names = "--if-not-exists", description = "Succeeds, and changes nothing, if the topic exists.")
                    boolean ifNotExists,
            @Mixin OutputOptions output,
            @Mixin ApiClient api) {
        String topic = name.get(output);
        ApiClient.Answer answer = api.exchange(
                "POST", "/api/topics", Map.of(), definition.toJson().put("name", topic));
        if (ifNotExists && answer.status() == HttpURLConnection.HTTP_CONFLICT) {
            output.print(Json.object().put("name", topic), "The topic " + Terminal.escape(topic) + " already exists.");
        } else {
            output.print(
                    answer.orThrow(),
                    "Created the topic %s, with %d partition(s)."
                            .formatted(
                                    Terminal.escape(topic),
                                    answer.json().path("partitions").asInt()));
        }
    }

    @Command(description = "Changes a topic's settings, or adds partitions.", sortOptions = false)
    void alter(
            @Mixin Name name,
            @Mixin Definition definition,
            @Option(
                            names = {"--unset", "--delete-config"},
                            paramLabel = "NAME",
                            split = ",",
                            description = "A setting that goes back to its default.")
                    @Nullable
                    List<String> unset,
            @Mixin OutputOptions output,
            @Mixin ApiClient api) {
        ObjectNode change = definition.toJson();
        for (String setting : requireNonNullElse(unset, List.<String>of())) {
            if (change.withObjectProperty("settings").replace(setting.strip(), change.nullNode()) != null) {
                throw new ParameterException(
                        output.spec.commandLine(), "Name the setting " + Terminal.escape(setting) + " only once");
            }
        }
        output.print(
                api.call("POST", name.path(output) + "/alter", Map.of(), change),
                "Changed the topic " + Terminal.escape(name.get(output)) + ".");
    }

    @Command(description = "Shows a topic's settings, its partitions and what it has pending.", sortOptions = false)
    void describe(
            @Mixin Name name,
            @Option(names = "--defaults", description = "Also shows the settings that have their default.")
                    boolean withDefaults,
            @Mixin OutputOptions output,
            @Mixin ApiClient api) {
        JsonNode topic = api.get(name.path(output), Map.of("defaults", withDefaults));
        if (output.json) {
            output.print(topic, "");
            return;
        }
        Table table = new Table()
                .row("name", Terminal.escape(topic.path("name").asText()))
                .row("id", Terminal.escape(topic.path("id").asText()))
                .row(
                        "pending",
                        Terminal.records(topic.path("pending").asLong()) + ", "
                                + topic.path("pendingBytes").asLong() + " bytes");
        topic.path("settings")
                .forEachEntry((key, value) -> table.row("setting", Terminal.escape(key + "=" + value.asText())));
        topic.path("defaults")
                .forEachEntry((key, value) -> table.row("default", Terminal.escape(key + "=" + value.asText(""))));
        table.print(output.out());
        Table partitions = new Table().row().row("PARTITION", "START", "END");
        for (int index = 0; index < topic.path("partitions").size(); index++) {
            JsonNode partition = topic.path("partitions").get(index);
            partitions.row(
                    index,
                    partition.path("start").asLong(),
                    partition.path("end").asLong());
        }
        partitions.print(output.out());
    }

    @Command(description = "Lists the topics.", sortOptions = false)
    void list(
            @Option(
                            names = "--contains",
                            paramLabel = "TEXT",
                            description = "Only the topics whose name contains this.")
                    @Nullable
                    String part,
            @Mixin OutputOptions output,
            @Mixin ApiClient api) {
        var query = new HashMap<String, @Nullable Object>(Map.of("limit", PAGE_TOPICS));
        query.put("contains", part);
        var topics = new ArrayList<JsonNode>();
        api.forEachPage("GET", "/api/topics", query, page -> page.path("topics").forEach(topics::add));
        if (topics.isEmpty()) {
            output.note("There is no such topic.");
        } else if (output.json) {
            topics.forEach(topic -> output.print(topic, ""));
        } else {
            Table table = new Table().row("NAME", "PARTITIONS", "OFFSETS", "PENDING");
            topics.forEach(topic -> table.row(
                    Terminal.escape(topic.path("name").asText()),
                    topic.path("partitions").asInt(),
                    topic.path("offsets").asLong(),
                    topic.path("pending").asLong()));
            table.print(output.out());
        }
    }

    @Command(
            description = "Deletes a topic, with its records, its pending records and their history.",
            sortOptions = false)
    void delete(@Mixin Name name, @Mixin OutputOptions output, @Mixin ApiClient api) {
        output.print(
                api.call("POST", name.path(output) + "/delete", Map.of(), null),
                "Deleted the topic " + Terminal.escape(name.get(output)) + ".");
    }
}
