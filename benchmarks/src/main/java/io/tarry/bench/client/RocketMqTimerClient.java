package io.tarry.bench.client;

import io.tarry.bench.server.RocketMqProcess;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicReference;
import org.apache.rocketmq.client.ClientConfig;
import org.apache.rocketmq.client.consumer.DefaultMQPushConsumer;
import org.apache.rocketmq.client.consumer.listener.ConsumeConcurrentlyStatus;
import org.apache.rocketmq.client.consumer.listener.MessageListenerConcurrently;
import org.apache.rocketmq.client.exception.MQBrokerException;
import org.apache.rocketmq.client.exception.MQClientException;
import org.apache.rocketmq.client.producer.DefaultMQProducer;
import org.apache.rocketmq.client.producer.SendCallback;
import org.apache.rocketmq.client.producer.SendResult;
import org.apache.rocketmq.common.consumer.ConsumeFromWhere;
import org.apache.rocketmq.common.message.Message;
import org.apache.rocketmq.remoting.exception.RemotingException;
import org.apache.rocketmq.remoting.protocol.ResponseCode;

/** Sends and receives timed messages with RocketMQ's Java producer and push consumer, on their defaults. */
public final class RocketMqTimerClient implements TimerClient {
    private static final String TOPIC = "timers";

    /** RocketMQ cannot batch timed messages, and refuses those that queue for too long. So the producer keeps only this many on their way. */
    private static final int MAX_IN_FLIGHT = 256;

    private static final int SEND_TIMEOUT_MS = 30_000;
    private static final int MAX_ATTEMPTS = 60;

    private final DefaultMQProducer producer = new DefaultMQProducer("producers");
    private final DefaultMQPushConsumer consumer = new DefaultMQPushConsumer("timers");
    private final Semaphore inFlight = new Semaphore(MAX_IN_FLIGHT);
    private final AtomicReference<Throwable> failure = new AtomicReference<>();

    public RocketMqTimerClient(RocketMqProcess server, Receiver receiver) throws Exception {
        for (ClientConfig client : List.of(producer, consumer)) {
            client.setNamesrvAddr(server.nameServer());
            client.setInstanceName(server.nameServer());
        }
        producer.setSendMsgTimeout(SEND_TIMEOUT_MS);
        producer.start();
        createTopic();
        consumer.setConsumeFromWhere(ConsumeFromWhere.CONSUME_FROM_FIRST_OFFSET);
        consumer.subscribe(TOPIC, "*");
        consumer.registerMessageListener((MessageListenerConcurrently) (messages, context) -> {
            messages.forEach(message -> receiver.received(message.getBody()));
            return ConsumeConcurrentlyStatus.CONSUME_SUCCESS;
        });
        consumer.start();
    }

    /** This fails until the broker has registered with the name server, which takes it several seconds. */
    @SuppressWarnings("deprecation") // The replacement is in the admin tools, which bring in the whole broker.
    private void createTopic() throws MQClientException, InterruptedException {
        for (int attempt = 1; ; attempt++) {
            try {
                producer.createTopic(producer.getCreateTopicKey(), TOPIC, PARTITIONS, Map.of());
                return;
            } catch (MQClientException e) {
                if (attempt == MAX_ATTEMPTS) {
                    throw e;
                }
                Thread.sleep(1000);
            }
        }
    }

    @Override
    public void send(byte[] value, long dueMs) {
        inFlight.acquireUninterruptibly();
        sendUntilStored(value, dueMs);
    }

    private void sendUntilStored(byte[] value, long dueMs) {
        var message = new Message(TOPIC, value);
        message.setDeliverTimeMs(dueMs);
        try {
            producer.send(message, new SendCallback() {
                @Override
                public void onSuccess(SendResult result) {
                    inFlight.release();
                }

                @Override
                public void onException(Throwable cause) {
                    if (cause instanceof MQBrokerException refusal
                            && refusal.getResponseCode() == ResponseCode.SYSTEM_BUSY) {
                        sendUntilStored(value, dueMs);
                    } else {
                        failed(cause);
                    }
                }
            });
        } catch (MQClientException | RemotingException | InterruptedException e) {
            failed(e);
        }
    }

    private void failed(Throwable cause) {
        failure.compareAndSet(null, cause);
        inFlight.release();
    }

    @Override
    public void flush() throws InterruptedException {
        inFlight.acquire(MAX_IN_FLIGHT);
        inFlight.release(MAX_IN_FLIGHT);
        if (failure.get() != null) {
            throw new IllegalStateException("RocketMQ has refused a message", failure.get());
        }
    }

    @Override
    public void close() {
        consumer.shutdown();
        producer.shutdown();
    }
}
