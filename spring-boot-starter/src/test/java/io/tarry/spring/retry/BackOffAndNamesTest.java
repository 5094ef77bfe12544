package io.tarry.spring.retry;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.List;
import java.util.LongSummaryStatistics;
import java.util.Random;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class BackOffAndNamesTest {
    @ParameterizedTest
    @CsvSource({"1, 800, 1200", "4, 6400, 9600", "7, 48000, 60000", "999999999, 48000, 60000"})
    void waitsFillTheirRangeAndNeverPassTheLongest(int attempt, long shortestMs, long longestMs) {
        var properties =
                new RetryProperties(true, 5, Duration.ofSeconds(1), 2, Duration.ofMinutes(1), 0.2, List.of(), "-dlt");
        var random = new Random(1);

        LongSummaryStatistics waits = LongStream.generate(
                        () -> properties.backOffAfter(attempt, random).toMillis())
                .limit(2000)
                .summaryStatistics();

        assertThat(waits.getMin()).isBetween(shortestMs, shortestMs * 101 / 100);
        assertThat(waits.getMax()).isBetween(longestMs * 99 / 100, longestMs);
    }

    @Test
    void noTwoGroupsShareARetryTopicAndEveryNameIsLegal() {
        String longest = "t".repeat(249);

        assertThat(Stream.of(
                        RetryTopics.nameFor("a", "b.c"),
                        RetryTopics.nameFor("a.b", "c"),
                        RetryTopics.nameFor("a-b", "c"),
                        RetryTopics.nameFor("a b", "c"),
                        RetryTopics.nameFor("größe", "c"),
                        RetryTopics.nameFor("a", longest),
                        RetryTopics.nameFor("a", longest.substring(1))))
                .doesNotHaveDuplicates()
                .allMatch(name -> name.matches("retry\\.[A-Za-z0-9._-]{1,243}"))
                .contains("retry.a.b.c", "retry.a-b.c");
    }
}
