package engine

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/go-json-experiment/json"
	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/playerkeep/playerkeep/internal/api"
)

const (
	maxWebhookCalls = 32
	webhookTimeout  = 15 * time.Second
)

var errNoWebhookSecret = errors.New("delivery.webhook needs a signing secret: set PLAYERKEEP_WEBHOOK_SECRET, or WebhookSecret in Go")

// webhook posts deliveries, signed as Standard Webhooks specifies.
type webhook struct {
	signer *standardwebhooks.Webhook
	client *http.Client
	slots  chan struct{}

	parked atomic.Int64
}

func (w *webhook) init(secret string) (err error) {
	w.slots = make(chan struct{}, maxWebhookCalls)
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.MaxIdleConnsPerHost = maxWebhookCalls
	w.client = &http.Client{
		Transport: transport, Timeout: webhookTimeout,
		// A redirect would turn the POST into a GET, whose success delivers nothing.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	if secret == "" {
		return nil
	}
	if w.signer, err = standardwebhooks.NewWebhook(secret); err != nil {
		return errors.New("the webhook secret must be base64, with or without the prefix whsec_")
	}
	return nil
}

func (w *webhook) post(ctx context.Context, address string, delivery api.Delivery) error {
	if w.signer == nil {
		return errNoWebhookSecret
	}
	select {
	case w.slots <- struct{}{}:
		defer func() { <-w.slots }()
	case <-ctx.Done():
		return ctx.Err()
	}
	request, err := w.signedRequest(ctx, address, delivery)
	if err != nil {
		return err
	}
	response, err := w.client.Do(request)
	if failure, failed := errors.AsType[*url.Error](err); failed {
		return failure.Err // The address is left out, as it can hold a secret.
	} else if err != nil {
		return err
	}
	defer response.Body.Close()
	_, _ = io.CopyN(io.Discard, response.Body, 4096) // Lets the connection be used again.
	if response.StatusCode/100 != 2 {
		return fmt.Errorf("the webhook answered %d", response.StatusCode)
	}
	return nil
}

func (w *webhook) signedRequest(ctx context.Context, address string, delivery api.Delivery) (*http.Request, error) {
	body, err := json.Marshal(struct {
		Type      string       `json:"type"`
		Timestamp time.Time    `json:"timestamp"`
		Data      api.Delivery `json:"data"`
	}{"reward.granted", delivery.At, delivery})
	if err != nil {
		return nil, err
	}
	now := time.Now()
	signature, err := w.signer.Sign(delivery.Transaction, now, body)
	if err != nil {
		return nil, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, address, bytes.NewReader(body))
	if err != nil {
		return nil, errors.New("the webhook's address is not valid")
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set(standardwebhooks.HeaderWebhookID, delivery.Transaction)
	request.Header.Set(standardwebhooks.HeaderWebhookTimestamp, strconv.FormatInt(now.Unix(), 10))
	request.Header.Set(standardwebhooks.HeaderWebhookSignature, signature)
	return request, nil
}
