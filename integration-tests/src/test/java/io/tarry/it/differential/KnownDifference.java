package io.tarry.it.differential;

import static io.tarry.it.differential.Difference.ABSENT;

import java.util.List;
import java.util.regex.Pattern;

/**
 * Somewhere that Tarry differs from Kafka on purpose. The last three parts are patterns in which {@code *} stands for
 * any text.
 *
 * @param reason the sentence that docs/compatibility.md has for it
 * @param step the scenario, API and label, as a report shows them
 * @param path the field, as a report shows it
 * @param tarry what Tarry answers there
 */
record KnownDifference(String reason, String step, String path, String tarry) {
    static final List<KnownDifference> ALL = List.of(
            new KnownDifference("Tarry does not serve every API.", "* / ApiVersions: *", "apiKeys[*]", ABSENT),
            new KnownDifference(
                    "The only feature levels are `group.version=1`, `share.version=1`, `streams.version=1` and `transaction.version=2`.",
                    "* / ApiVersions: *",
                    "*Features*",
                    "*"),
            new KnownDifference(
                    "`AddPartitionsToTxn` stops at version 3.",
                    "* / ApiVersions: *",
                    "apiKeys[AddPartitionsToTxn].maxVersion",
                    "3"),
            new KnownDifference(
                    "Topics have the setting `delay.default.ms`.", "*", "*.configs[delay.default.ms]", "{*}"),
            new KnownDifference("Topics have the setting `delay.enable`.", "*", "*.configs[delay.enable]", "{*}"),
            new KnownDifference(
                    "Topics have the setting `delay.release.paused`.", "*", "*.configs[delay.release.paused]", "{*}"),
            new KnownDifference(
                    "Topics have the setting `delay.release.max.per.second`.",
                    "*",
                    "*.configs[delay.release.max.per.second]",
                    "{*}"),
            new KnownDifference(
                    "Topics have the setting `delay.history.ms`.", "*", "*.configs[delay.history.ms]", "{*}"),
            new KnownDifference(
                    "Topics have the setting `delay.max.pending.bytes`.",
                    "*",
                    "*.configs[delay.max.pending.bytes]",
                    "{*}"),
            new KnownDifference(
                    "Topics have the setting `key.index.enable`.", "*", "*.configs[key.index.enable]", "{*}"),
            new KnownDifference("Topics have the setting `relay.topic`.", "*", "*.configs[relay.topic]", "{*}"),
            new KnownDifference(
                    "Topics have the setting `relay.partitioner`.", "*", "*.configs[relay.partitioner]", "{*}"),
            new KnownDifference("Topics have the setting `shards`.", "*", "*.configs[shards]", "{*}"),
            new KnownDifference(
                    "A replication factor above the number of nodes is capped, not refused.",
                    "* / CreateTopics: more replicas than nodes",
                    "*",
                    "*"),
            new KnownDifference(
                    "A setting's synonyms always end with its default.",
                    "* / DescribeConfigs: with synonyms",
                    "*.configs[retention.ms].synonyms",
                    "[*,{\"name\":\"log.retention.ms\",*,\"source\":5}]"),
            new KnownDifference(
                    "Every refused batch is answered with its partition's start offset.",
                    "* / Produce: *",
                    "*.logStartOffset",
                    "0"),
            new KnownDifference(
                    "An error may come with a message where Kafka has none.", "*", "*rrorMessage", Normaliser.REASON),
            new KnownDifference(
                    "A node on its own has no controller's listener, so `DescribeQuorum` gives the listener on which it was asked.",
                    "* / DescribeQuorum: *",
                    "nodes[1].listeners[*]",
                    "*"),
            new KnownDifference(
                    "A share group's start offset moves as soon as its first record is finished.",
                    "jobs / DescribeShareGroupOffsets: the lag",
                    "*.startOffset",
                    "1"),
            new KnownDifference(
                    "A fetch of no partitions opens no session.",
                    "* / Fetch: opening with no partitions",
                    "sessionId",
                    "0"));

    boolean covers(Difference difference) {
        return matches(step, difference.step().title())
                && matches(path, difference.path())
                && matches(tarry, difference.tarry());
    }

    private static boolean matches(String pattern, String text) {
        return text.matches(Pattern.quote(pattern).replace("*", "\\E.*\\Q"));
    }
}
