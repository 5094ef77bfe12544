package io.tarry.examples;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ExecutionException;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;

/** Closes each order that is not paid in time. It needs no table of deadlines, and no job that scans one. */
public final class OrderTimeout {
    private static final String TIME_TO_PAY = "3s";

    private final Producer<String, String> producer;
    private final String events;
    private final String timeouts;

    /** The unpaid orders. A real shop would keep these in its database. */
    private final Set<String> unpaid = new HashSet<>();

    private OrderTimeout(Producer<String, String> producer, String events, String timeouts) {
        this.producer = producer;
        this.events = events;
        this.timeouts = timeouts;
    }

    public static void main(String[] arguments) throws ExecutionException, InterruptedException {
        var demo = new Demo(arguments);
        String timeouts = demo.createTopic("order-timeouts");
        try (Producer<String, String> producer = demo.transactionalProducer("shop");
                Consumer<String, String> consumer = demo.consumer("closer", timeouts)) {
            var shop = new OrderTimeout(producer, demo.createTopic("order-events"), timeouts);
            shop.place("order-17");
            shop.pay("order-17");
            shop.place("order-18");
            while (!shop.unpaid.isEmpty()) {
                consumer.poll(Duration.ofSeconds(1)).forEach(timeout -> shop.close(timeout.key()));
            }
        }
    }

    /** Writes the order and its timeout in one transaction, so that neither can exist without the other. */
    private void place(String order) {
        var timeout = new ProducerRecord<>(timeouts, order, "close it");
        timeout.headers().add("x-delay", TIME_TO_PAY.getBytes(UTF_8)).add("x-delay-id", order.getBytes(UTF_8));
        commit(List.of(new ProducerRecord<>(events, order, "placed"), timeout));
        unpaid.add(order);
        System.out.println(order + " is placed, and has " + TIME_TO_PAY + " to be paid");
    }

    private void pay(String order) {
        var cancel = new ProducerRecord<String, String>(timeouts, order, null);
        cancel.headers().add("x-delay-cancel", order.getBytes(UTF_8));
        commit(List.of(new ProducerRecord<>(events, order, "paid"), cancel));
        unpaid.remove(order);
        System.out.println(order + " is paid");
    }

    /**
     * Closes an order if it is still unpaid. The check is needed because a cancel has no effect on a timeout that is
     * already delivered.
     */
    private void close(String order) {
        if (unpaid.remove(order)) {
            commit(List.of(new ProducerRecord<>(events, order, "closed")));
            System.out.println(order + " is closed");
        } else {
            System.out.println(order + " was paid at the last moment");
        }
    }

    @SuppressWarnings("FutureReturnValueIgnored") // The commit fails if any of its sends failed.
    private void commit(List<ProducerRecord<String, String>> records) {
        producer.beginTransaction();
        records.forEach(producer::send);
        producer.commitTransaction();
    }
}
