// Sarama behind the command line that ProgramClient describes. One more argument comes first: the Kafka release to
// assume, or "latest". Sarama picks its request versions by that.
package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"strconv"
	"sync/atomic"

	"github.com/IBM/sarama"
)

func main() {
	release, action, brokers, topic, rest := os.Args[1], os.Args[2], os.Args[3:4], os.Args[4], os.Args[5:]
	sarama.Logger = log.Default()
	config := sarama.NewConfig()
	config.Version = sarama.MaxVersion
	if release != "latest" {
		config.Version = must(sarama.ParseKafkaVersion(release))
	}
	// Most releases of Sarama never ask which versions the broker serves.
	config.ApiVersionsRequest = false
	if action == "produce" {
		produce(config, brokers, topic, rest[0], rest[1:])
	} else {
		consume(config, brokers, topic, rest[0], must(strconv.Atoi(rest[1])))
	}
}

func produce(config *sarama.Config, brokers []string, topic, delay string, values []string) {
	config.Producer.Return.Successes = true
	producer := must(sarama.NewSyncProducer(brokers, config))
	var messages []*sarama.ProducerMessage
	for _, value := range values {
		message := &sarama.ProducerMessage{Topic: topic, Value: sarama.StringEncoder(value)}
		if delay != "" {
			message.Headers = []sarama.RecordHeader{{Key: []byte("x-delay"), Value: []byte(delay)}}
		}
		messages = append(messages, message)
	}
	check(producer.SendMessages(messages))
	check(producer.Close())
}

func consume(config *sarama.Config, brokers []string, topic, groupID string, count int) {
	config.Consumer.Offsets.Initial = sarama.OffsetOldest
	group := must(sarama.NewConsumerGroup(brokers, groupID, config))
	ctx, done := context.WithCancel(context.Background())
	handler := &printer{done: done}
	handler.left.Store(int64(count))
	for ctx.Err() == nil {
		check(group.Consume(ctx, []string{topic}, handler))
	}
	check(group.Close())
}

// printer prints and marks records until none is left to wait for. The end of its session commits the marks.
type printer struct {
	left atomic.Int64
	done context.CancelFunc
}

func (*printer) Setup(sarama.ConsumerGroupSession) error   { return nil }
func (*printer) Cleanup(sarama.ConsumerGroupSession) error { return nil }

func (p *printer) ConsumeClaim(session sarama.ConsumerGroupSession, claim sarama.ConsumerGroupClaim) error {
	for message := range claim.Messages() {
		fmt.Println(string(message.Value))
		session.MarkMessage(message, "")
		if p.left.Add(-1) == 0 {
			p.done()
		}
	}
	return nil
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
