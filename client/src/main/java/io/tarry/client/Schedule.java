package io.tarry.client;

import java.time.Duration;
import java.time.Instant;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.header.Header;
import org.apache.kafka.common.header.internals.RecordHeader;

/**
 * When a record is to be delivered, and under which id and tags. Immutable: each method returns a new schedule.
 *
 * <pre>{@code
 * var timeout = new ProducerRecord<>("timeouts", "order-17", "close");
 * producer.send(Schedule.after(Duration.ofMinutes(30)).withId("order-17").applyTo(timeout));
 * }</pre>
 *
 * <p>A time that is finer than a millisecond is rounded up. A method throws {@link IllegalArgumentException} for a value that no broker would
 * accept. The broker itself checks a cron rule, and that the time is within its {@code delay.max.ms}.
 */
public final class Schedule {
    private static final int MAX_TAGS = 8;
    private static final Duration MIN_PERIOD = Duration.ofMillis(100);

    /** The broker refuses an earlier instant, because it was most likely computed from seconds, or never set. */
    private static final Instant EARLIEST = Instant.ofEpochMilli(100_000_000_000L);

    private static final Schedule NONE = new Schedule(List.of());

    private final List<Header> headers;

    private Schedule(List<Header> headers) {
        this.headers = headers;
    }

    /** Delivers the record once, this long after the broker accepts it. A delay of zero or less means at once. */
    public static Schedule after(Duration delay) {
        return NONE.with(ClientHeaders.DELAY, millis(delay.isNegative() ? Duration.ZERO : delay));
    }

    /** Delivers the record once, at this instant. An instant in the past means at once. */
    public static Schedule at(Instant time) {
        return NONE.with(ClientHeaders.DELIVER_AT, instant(time));
    }

    /** Delivers the record at a fixed rate of at least 100 ms, first after one period. Such a series needs an {@linkplain #withId id}. */
    public static Schedule every(Duration period) {
        if (period.compareTo(MIN_PERIOD) < 0) {
            throw new IllegalArgumentException("The period " + period + " is too short. Give at least 100 ms.");
        }
        return NONE.with(ClientHeaders.EVERY, millis(period));
    }

    /**
     * Delivers the record whenever a cron rule matches the local time in a zone. The rule has five fields as in Unix, or six as in Spring. Such a
     * series needs an {@linkplain #withId id}.
     */
    public static Schedule cron(String rule, ZoneId zone) {
        return NONE.with(ClientHeaders.CRON, rule).with(ClientHeaders.ZONE, ianaName(zone));
    }

    /** Starts a series at this instant. That is the first occurrence of a fixed rate, and the earliest time for a cron rule. */
    public Schedule startingAt(Instant start) {
        return requireSeries("startingAt").with(ClientHeaders.DELIVER_AT, instant(start));
    }

    /** Ends a series, so that no occurrence is due after this instant. */
    public Schedule until(Instant end) {
        return requireSeries("until").with(ClientHeaders.UNTIL, instant(end));
    }

    /**
     * Names the record within its topic, with 1 to 256 bytes. It replaces a pending record of the same id, and can be {@linkplain Cancel#id
     * cancelled}. Give all records and cancels of one id the same key, because Kafka's producer keeps their order only within a partition.
     */
    public Schedule withId(String id) {
        return with(ClientHeaders.name(ClientHeaders.ID, id));
    }

    /** Adds the record to a set that can be {@linkplain Cancel#tag cancelled} as a whole. A record can have up to eight tags. */
    public Schedule withTag(String tag) {
        return withTag(ClientHeaders.name(ClientHeaders.TAG, tag));
    }

    /**
     * Takes the id and the tags that a delivered record had, if any. Use it to deliver that record again, so that a cancel still finds it. Do not
     * use it to send an occurrence of a series back to its own topic, because that would replace the series.
     */
    public Schedule withIdAndTagsOf(ConsumerRecord<?, ?> delivered) {
        Header id = delivered.headers().lastHeader(ClientHeaders.DELAYED_ID);
        Schedule schedule = id == null ? this : with(new RecordHeader(ClientHeaders.ID, id.value()));
        for (Header tag : delivered.headers().headers(ClientHeaders.DELAYED_TAG)) {
            schedule = schedule.withTag(new RecordHeader(ClientHeaders.TAG, tag.value()));
        }
        return schedule;
    }

    /** Stores the record only if none with its id is pending, and so keeps the first. */
    public Schedule ifAbsent() {
        return with(ClientHeaders.IF, "absent");
    }

    /** Stores the record only if one with its id is pending, and so never revives one that was cancelled or delivered. */
    public Schedule ifPending() {
        return with(ClientHeaders.IF, "pending");
    }

    /** Drops the record, or skips the occurrence, if the broker cannot deliver it within this long after it is due. */
    public Schedule expiringAfter(Duration lateness) {
        return with(ClientHeaders.EXPIRE, positiveMillis(lateness));
    }

    /** Adds a wait of up to this long, so that many records with one due time are spread evenly. */
    public Schedule spreadOver(Duration window) {
        return with(ClientHeaders.SPREAD, positiveMillis(window));
    }

    /** Returns the id that this schedule gives a record, if any. */
    public Optional<String> id() {
        return headers.stream()
                .filter(header -> header.key().equals(ClientHeaders.ID))
                .findAny()
                .map(DelayedRecords::text);
    }

    /**
     * Returns a copy of a record that has this schedule, in place of any that it had.
     *
     * @throws IllegalStateException if this schedule is a series or has a condition, and has no id
     */
    public <K, V> ProducerRecord<K, V> applyTo(ProducerRecord<K, V> record) {
        if ((isSeries() || count(ClientHeaders.IF) > 0) && count(ClientHeaders.ID) == 0) {
            throw new IllegalStateException(
                    "A series, and a record with ifAbsent or ifPending, needs an id. Call withId.");
        }
        return new ProducerRecord<>(
                record.topic(),
                record.partition(),
                record.timestamp(),
                record.key(),
                record.value(),
                ClientHeaders.replacing(record, ClientHeaders::schedules, headers));
    }

    /** Returns the headers that this schedule writes. */
    @Override
    public String toString() {
        return headers.stream()
                .map(header -> header.key() + "=" + DelayedRecords.text(header))
                .toList()
                .toString();
    }

    private Schedule with(String name, String value) {
        return with(ClientHeaders.text(name, value));
    }

    private Schedule with(Header header) {
        var changed = new ArrayList<>(headers);
        changed.removeIf(old -> old.key().equals(header.key()));
        changed.add(header);
        return new Schedule(changed);
    }

    private Schedule withTag(Header tag) {
        if (headers.contains(tag)) {
            return this;
        }
        if (count(ClientHeaders.TAG) == MAX_TAGS) {
            throw new IllegalArgumentException("A record can have at most " + MAX_TAGS + " tags.");
        }
        var changed = new ArrayList<>(headers);
        changed.add(tag);
        return new Schedule(changed);
    }

    private long count(String name) {
        return headers.stream().filter(header -> header.key().equals(name)).count();
    }

    private boolean isSeries() {
        return count(ClientHeaders.EVERY) + count(ClientHeaders.CRON) > 0;
    }

    private Schedule requireSeries(String method) {
        if (!isSeries()) {
            throw new IllegalStateException(
                    method + " applies only to a series. Start with Schedule.every or Schedule.cron.");
        }
        return this;
    }

    /** The broker takes only names. Those of the fixed offsets, such as {@code Etc/GMT-2} for +02:00, have the opposite sign. */
    private static String ianaName(ZoneId zone) {
        if (!(zone.normalized() instanceof ZoneOffset offset)) {
            return zone.getId();
        }
        Duration ahead = Duration.ofSeconds(offset.getTotalSeconds());
        String name = ahead.isZero() ? "UTC" : String.format(Locale.ROOT, "Etc/GMT%+d", -ahead.toHours());
        if (ahead.toSeconds() % 3600 != 0 || !ZoneId.getAvailableZoneIds().contains(name)) {
            throw new IllegalArgumentException(
                    "The offset " + offset + " has no name. Give a region, such as Asia/Kolkata.");
        }
        return name;
    }

    private static String positiveMillis(Duration duration) {
        if (duration.isNegative() || duration.isZero()) {
            throw new IllegalArgumentException("The duration " + duration + " would do nothing. Give one above zero.");
        }
        return millis(duration);
    }

    /** Adds the unit, because the broker refuses some bare numbers that look like a date. */
    private static String millis(Duration duration) {
        return duration.plusNanos(999_999).toMillis() + "ms";
    }

    private static String instant(Instant time) {
        if (time.isBefore(EARLIEST)) {
            throw new IllegalArgumentException("The instant " + time
                    + " is before 1973. It was probably made from seconds as if they were milliseconds.");
        }
        return time.toString();
    }
}
