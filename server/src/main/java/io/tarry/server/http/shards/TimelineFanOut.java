package io.tarry.server.http.shards;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.tarry.server.http.route.HttpReply;
import io.tarry.server.ops.PendingTimeline;
import io.tarry.server.show.Json;
import java.util.Arrays;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.OptionalLong;

/** Adds up the timelines of several shards. */
final class TimelineFanOut {
    private TimelineFanOut() {}

    /** The shards must use the same buckets. Without a span, each is first asked how far its own records reach. */
    static HttpReply timeline(FanOut request) {
        List<Integer> shards = request.shardsOfQuery();
        if (shards.size() == 1) {
            return request.replyOf(shards.get(0));
        }
        boolean startsNow = request.call().text("from").isEmpty();
        FanOut aligned =
                startsNow ? request.with("from", request.entered().delayClock().wallMs()) : request;
        FanOut.Answers answers = aligned.answersOf(shards);
        ObjectNode widest = Collections.max(
                answers.byShard().values(),
                Comparator.comparingLong(answer -> answer.path("bucketMs").asLong()));
        if (answers.byShard().values().stream()
                .anyMatch(answer -> !answer.path("bucketMs").equals(widest.path("bucketMs")))) {
            answers = aligned.with(
                            "span",
                            widest.path("bucketMs").asLong()
                                    * widest.path("counts").size())
                    .answersOf(shards);
        }
        return answers.reply(merge(answers, startsNow));
    }

    private static ObjectNode merge(FanOut.Answers answers, boolean startsNow) {
        Collection<ObjectNode> all = answers.byShard().values();
        var counts = new long[answers.first().path("counts").size()];
        var byTopic = new HashMap<String, long[]>();
        for (ObjectNode answer : all) {
            addTo(counts, answer.path("counts"));
            answer.path("topics")
                    .forEachEntry((name, ofTopic) ->
                            addTo(byTopic.computeIfAbsent(name, first -> new long[counts.length]), ofTopic));
        }
        counts[0] += startsNow ? answers.sum("earlier") : 0;
        ObjectNode merged = answers.first().deepCopy();
        Arrays.stream(counts).forEach(merged.putArray("counts")::add);
        ObjectNode topics = merged.putObject("topics");
        byTopic.entrySet().stream()
                .sorted(Comparator.comparingLong(
                        topic -> -Arrays.stream(topic.getValue()).sum()))
                .limit(PendingTimeline.MAX_SHOWN_TOPICS)
                .forEach(topic -> Arrays.stream(topic.getValue()).forEach(topics.putArray(topic.getKey())::add));
        return merged.put("earlier", startsNow ? 0 : answers.sum("earlier"))
                .put("later", answers.sum("later"))
                .put("medianDue", Json.orNull(medianDueMs(all)))
                .put(
                        "exact",
                        all.stream().allMatch(answer -> answer.path("exact").asBoolean()));
    }

    private static void addTo(long[] sums, JsonNode counts) {
        Arrays.setAll(sums, bucket -> sums[bucket] + counts.path(bucket).asLong());
    }

    /** Estimates the median as the median of the shards' own, each weighted by its records. */
    private static OptionalLong medianDueMs(Collection<ObjectNode> answers) {
        List<ObjectNode> sorted = answers.stream()
                .filter(answer -> answer.hasNonNull("medianDue"))
                .sorted(Comparator.comparingLong(
                        answer -> answer.get("medianDue").asLong()))
                .toList();
        long left = sorted.stream().mapToLong(TimelineFanOut::recordsIn).sum() / 2;
        for (ObjectNode answer : sorted) {
            left -= recordsIn(answer);
            if (left <= 0) {
                return OptionalLong.of(answer.get("medianDue").asLong());
            }
        }
        return OptionalLong.empty();
    }

    private static long recordsIn(ObjectNode answer) {
        return answer.path("earlier").asLong()
                + answer.path("later").asLong()
                + answer.path("counts")
                        .valueStream()
                        .mapToLong(JsonNode::asLong)
                        .sum();
    }
}
